"""Why a verdict or an alert came about, as a page that a person can check, save and print."""
