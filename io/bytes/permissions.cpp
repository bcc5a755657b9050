#include "io/bytes/permissions.hpp"

#include <cerrno>
#include <cstring>
#include <sstream>
#include <string>

#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "io/bytes/file.hpp"

namespace sinter::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* access_list_name = "system.posix_acl_access";
constexpr auto same_id = static_cast<id_t>(-1);

// The access list in the kernel's form, or nothing if the mode says it all.
std::string read_access_list(const fs::path& path) {
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(path.c_str(), access_list_name, list.data(), list.size());
  check_system(size >= 0 || errno == ENODATA || errno == ENOTSUP);
  list.resize(size < 0 ? 0 : static_cast<std::size_t>(size));
  return list;
}

template <class Change>
void change_entries(std::string& list, const Change& change) {
  posix_acl_xattr_entry entry{};
  for (std::size_t at = sizeof(posix_acl_xattr_header); at < list.size(); at += sizeof entry) {
    std::memcpy(&entry, &list[at], sizeof entry);
    change(entry);
    std::memcpy(&list[at], &entry, sizeof entry);
  }
}

// Under another group, anyone may move into the group or out among the others. So these two get
// only the rights that every group and the others had.
void narrow_to_common_rights(mode_t& mode, std::string& list) {
  mode_t common = mode >> 3 & mode & S_IRWXO;
  change_entries(list, [&](const posix_acl_xattr_entry& entry) {
    if (entry.e_tag == ACL_GROUP_OBJ || entry.e_tag == ACL_GROUP) common &= entry.e_perm;
  });
  change_entries(list, [&](posix_acl_xattr_entry& entry) {
    if (entry.e_tag == ACL_GROUP_OBJ || entry.e_tag == ACL_OTHER)
      entry.e_perm = static_cast<std::uint16_t>(common);
  });
  mode = (mode & S_IRWXU) | common << 3 | common;
}

// Users' notes and the security label, as far as they can be read and set.
void copy_attributes(const fs::path& original, int file) {
  std::string names(XATTR_LIST_MAX, '\0'), value(XATTR_SIZE_MAX, '\0');
  const ssize_t length = listxattr(original.c_str(), names.data(), names.size());
  std::istringstream list(names.substr(0, length < 0 ? 0 : static_cast<std::size_t>(length)));
  for (std::string name; std::getline(list, name, '\0');) {
    if (!name.starts_with("user.") && name != "security.selinux") continue;
    const ssize_t size = getxattr(original.c_str(), name.c_str(), value.data(), value.size());
    if (size >= 0) fsetxattr(file, name.c_str(), value.data(), static_cast<std::size_t>(size), 0);
  }
}

// False if the caller may not give them, or its user namespace has no such ids.
bool give_to(int file, uid_t owner, gid_t group) {
  if (fchown(file, owner, group) == 0) return true;
  check_system(errno == EPERM || errno == EACCES || errno == EINVAL || errno == ENOTSUP ||
               errno == ENOSYS);
  return false;
}

}  // namespace

void copy_permissions(const fs::path& original, const struct stat& status, int file) {
  copy_attributes(original, file);
  mode_t mode = status.st_mode & ACCESSPERMS;
  std::string list = read_access_list(original);
  struct stat fresh{};
  check_system(fstat(file, &fresh) == 0);
  if (fresh.st_gid != status.st_gid && !give_to(file, same_id, status.st_gid))
    narrow_to_common_rights(mode, list);

  // Setting a list sets the mode too. Without its list, the mode is safe only for the owner.
  if (list.empty() || fsetxattr(file, access_list_name, list.data(), list.size(), 0) != 0) {
    const bool lost_inherited_list = fremovexattr(file, access_list_name) == 0;
    check_system(lost_inherited_list || errno == ENODATA || errno == ENOTSUP);
    check_system(fchmod(file, list.empty() ? mode : mode & S_IRWXU) == 0);
  }
  give_to(file, status.st_uid, same_id);  // Last, since only its owner may do the rest.
}

}  // namespace sinter::io
