"""training.py STEPS WORKERS [keep]: with `keep`, it keeps its losses, and so their graphs."""

import sys

import torch
from torch.utils.data import DataLoader, TensorDataset


def main(steps, workers):
    torch.set_num_threads(1)
    layers = [torch.nn.Linear(128, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10)]
    model = torch.nn.Sequential(*layers)
    optimizer = torch.optim.Adam(model.parameters())
    data = TensorDataset(torch.randn(64 * 250, 128), torch.randint(10, (64 * 250,)))
    losses = []
    while len(losses) < steps:
        for inputs, labels in DataLoader(data, batch_size=64, shuffle=True, num_workers=workers):
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(inputs), labels)
            loss.backward()
            optimizer.step()
            losses.append(loss if "keep" in sys.argv else loss.item())


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
