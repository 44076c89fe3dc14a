# The environment of torch_countermeasure.py. Its Python version must be the one that avlive runs on.
# conda-forge installs a CUDA build of PyTorch if the machine has a GPU driver, and a CPU build otherwise.
channels: [conda-forge]
dependencies: [python=3.14, pytorch]
