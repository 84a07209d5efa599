"""Word processors, spreadsheets and slides.

The readers are our own, on lxml and xlrd: every converter that we tried quotes hidden text, or joins
struck-out or raised digits to the number beside them.
"""
