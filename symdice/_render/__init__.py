"""LaTeX, Markdown, tables and figures."""
