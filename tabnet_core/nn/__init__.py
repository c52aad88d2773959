"""Network layers and networks. Tensors in, tensors out."""
