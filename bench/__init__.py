"""Measures tarn beside other programs that do the same work. docs/performance.md describes the scenarios."""
