"""Sees a chosen subject, keeps it in frame and follows it at a safe distance."""
