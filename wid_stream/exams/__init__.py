"""Exam sittings: seat plans, seating, reviews, reports and evidence."""
