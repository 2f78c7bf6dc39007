from browsing import browser, flawed, tab

__all__ = ["browser", "flawed", "tab"]
