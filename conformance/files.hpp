#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace test {

/// A folder that is removed with all in it.
class TemporaryFolder {
 public:
  TemporaryFolder() { std::filesystem::create_directory(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string path(const std::string& name = "") const { return path_ / name; }

  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name), std::ios::binary) << text;
    return path(name);
  }

  long entries() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() /
                                ("refrain-test-" + std::to_string(std::random_device{}()));
};

inline std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// A file of the public test data, for tests in the suite "data".
inline std::string data_file(const std::string& name) {
  const char* folder = std::getenv("REFRAIN_TEST_DATA");
  return std::string(folder != nullptr ? folder : "") + "/" + name;
}

/// The rows of a tab-separated table, keyed by its first line.
inline std::vector<std::map<std::string, std::string>> read_table(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> keys;
  std::vector<std::map<std::string, std::string>> rows;
  for (std::string line; std::getline(file, line);) {
    std::istringstream cells(line);
    if (keys.empty()) {
      for (std::string key; std::getline(cells, key, '\t');) keys.push_back(key);
    } else {
      auto& row = rows.emplace_back();
      for (const std::string& key : keys) std::getline(cells, row[key], '\t');
    }
  }
  return rows;
}

}  // namespace test
