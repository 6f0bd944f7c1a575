/* The product's version. The Makefile reads it from here. */
#pragma once

#define KERNELTOOLS_VERSION "1.0.0"
