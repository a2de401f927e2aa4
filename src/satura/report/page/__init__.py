"""A report as one HTML file, which needs no other file and no network."""

from satura.report.page.document import Page

__all__ = ["Page"]
