#pragma once

#include <vector>

// y = a * x + y on a GPU. The two vectors have the same length.
void saxpy(float a, const std::vector<float> &x, std::vector<float> &y);
