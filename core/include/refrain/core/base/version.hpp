#pragma once

// CMake reads the project's version from here.

/// The first part of this release's number, major.minor.patch.
#define REFRAIN_VERSION_MAJOR 0
/// The second part of this release's number.
#define REFRAIN_VERSION_MINOR 2
/// The third part of this release's number.
#define REFRAIN_VERSION_PATCH 0
