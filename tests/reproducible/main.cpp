#include "../../conformance/main.cpp"  // with the spaces of this folder
