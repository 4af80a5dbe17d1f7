"""One HTML file, for a run or a study, that works offline."""

from gp_snake.views.report.page import report_page

__all__ = ["report_page"]
