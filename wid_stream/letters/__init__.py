"""The published method: prototypes, memberships, tf-idf and the Alphabet Information Coefficient.

From Tan Guo Xian's thesis (2013), chapters 3 and 4. Equation numbers are the thesis's.
"""
