#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

namespace llc {

// A temporary folder for sysfs, procfs and cgroup fixtures.
class TempTree {
 public:
  TempTree() : root_(std::filesystem::temp_directory_path() / "llc-test-XXXXXX") {
    if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
  }
  TempTree(const TempTree&) = delete;
  TempTree& operator=(const TempTree&) = delete;
  ~TempTree() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  const std::string& root() const { return root_; }
  std::string path(const std::string& name) const { return root_ + "/" + name; }

  std::string folder(const std::string& name) const {
    std::filesystem::create_directories(path(name));
    return path(name);
  }

  std::string write(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
  }

  void remove(const std::string& name) const { std::filesystem::remove_all(path(name)); }

 private:
  std::string root_;
};

}  // namespace llc
