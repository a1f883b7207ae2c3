"""Polynomials, series and inequalities, with no word of dice."""
