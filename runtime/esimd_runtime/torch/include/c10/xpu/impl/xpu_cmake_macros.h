// PyTorch's XPU headers include this one, which only its XPU build generates. It has nothing that Linux needs.
#pragma once
