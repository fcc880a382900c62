"""Detection on a ground computer, over ZeroMQ with CURVE encryption."""
