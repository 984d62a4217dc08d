"""From instructions and probes to native code: handlers at once, and regions where it is hot."""
