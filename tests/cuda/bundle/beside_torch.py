"""PyTorch's tensors, streams and CUDA graphs with smelt. It needs a real GPU."""

import smelt
import torch

centre = smelt.jit(lambda x: x - x.mean(axis=0), device="cuda")
x = torch.randn(100_000, 64, device="cuda")


def expect_centred(y):
    torch.testing.assert_close(y, x - x.mean(0))


result = centre(x)
expect_centred(torch.from_dlpack(result))

# A consumer in another stream must wait for a call that has not ended.
side = torch.cuda.Stream()
x += torch.randn_like(x)
with torch.cuda.stream(side):
    side.wait_stream(torch.cuda.default_stream())
    torch.cuda._sleep(100_000_000)
    centre(x, out=result, stream=side.cuda_stream)
expect_centred(torch.from_dlpack(result))

graph, y = torch.cuda.CUDAGraph(), torch.empty_like(x)
with torch.cuda.graph(graph):
    centre(x, out=y, stream=torch.cuda.current_stream().cuda_stream)
x += torch.randn_like(x)
graph.replay()
expect_centred(y)
print("PyTorch's tensors, streams and CUDA graphs work")
