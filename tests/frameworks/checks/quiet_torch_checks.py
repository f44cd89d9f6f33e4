"""Correct calls of PyTorch, on which the checker must be quiet."""

import numpy as np
import torch

VECTOR = torch.arange(1.0, 9.0)
MATRIX = torch.eye(4) * 3 + 1
IMAGES = torch.ones(1, 1, 8, 8)
WEIGHTS = torch.ones(4, requires_grad=True)
LAYER = torch.nn.Linear(4, 2)


def check_add(a=MATRIX, b=MATRIX):
    return a + b


def check_add_into(a=VECTOR, out=VECTOR):
    return torch.add(a, 1, out=out)


def check_in_place(a=VECTOR):
    return a.mul_(2)


def check_matmul(a=MATRIX, b=MATRIX):
    return a @ b


def check_view(a=MATRIX):
    return a.view(-1)


def check_transpose(a=MATRIX):
    return a.t()


def check_chunks(a=VECTOR):
    return a.chunk(2)


def check_expand(a=VECTOR):
    return a.expand(3, -1)


def check_contiguous(a=MATRIX):
    return a.contiguous()


def check_half(a=VECTOR):
    return a.to(torch.bfloat16)


def check_numpy(a=MATRIX):
    return a.numpy()


def check_from_numpy(a=np.ones((4, 4))):
    return torch.from_numpy(a)


def check_capsule(a=VECTOR):
    return torch.utils.dlpack.to_dlpack(a)


def check_sort(a=VECTOR):
    return a.sort()


def check_cat(a=MATRIX, b=MATRIX):
    return torch.cat([a, b])


def check_softmax(a=MATRIX):
    return a.softmax(-1)


def check_convolution(images=IMAGES):
    return torch.nn.functional.conv2d(images, torch.ones(2, 1, 3, 3))


def check_layer(a=MATRIX):
    return LAYER(a)


def check_gradient(weights=WEIGHTS):
    (weights * weights).sum().backward()
    return weights.grad


def check_backward_later(weights=WEIGHTS):
    return (weights * 2).sum().backward


def check_inverse(a=MATRIX):
    return torch.linalg.inv(a)


def check_fft(a=VECTOR):
    return torch.fft.rfft(a)


def check_many_threads(a=torch.ones(256, 256)):
    return a.exp()
