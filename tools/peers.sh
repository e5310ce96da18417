# Sourced after setup.sh by the scripts that need NumPy, PyTorch, JAX, ONNX Runtime and Numba.

peers=${SMELT_PEERS:-$build/peers}

# From conda-forge, whose builds for the CPU alone are a tenth the size of PyPI's.
install_peers() {
  # Its last packages show that the folder is whole and current.
  ! "$peers/bin/python" -c "import distributed, optree, skl2onnx" 2>/dev/null || return 0
  micromamba create --yes --quiet --prefix "$(realpath -m "$peers")" --channel conda-forge \
    python=3.12 pip numpy scipy ml_dtypes matplotlib-base jax 'jaxlib=*=cpu*' pytorch-cpu onnx \
    'onnxruntime=*=*cpu*' numba hypothesis pytest dask-core distributed optree
  "$peers/bin/python" -m pip install --quiet --root-user-action ignore onnxscript huggingface_hub skl2onnx \
    'scikit-learn==1.7.*'
}
