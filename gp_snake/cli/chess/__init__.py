"""`gp-snake chess ...`"""
