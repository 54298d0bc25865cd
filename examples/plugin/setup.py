from Cython.Build import cythonize
from setuptools import Extension, setup

from boostlocal.plugin import get_cython_include, get_include

slopes = Extension(
    "boostlocal_example._slopes", ["boostlocal_example/_slopes.pyx"], include_dirs=[get_include()]
)
setup(ext_modules=cythonize([slopes], include_path=[get_cython_include()], build_dir="build"))
