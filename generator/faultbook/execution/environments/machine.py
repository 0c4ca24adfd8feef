"""What a run takes from the machine, besides its interpreter and its packages."""

import glob
import os
import sys

from faultbook.base.folders import tree_digest
from faultbook.execution import limits

# What programs and C libraries need. None of it is a secret.
SYSTEM_PATHS = (
    *("/bin", "/usr/bin", "/sbin", "/usr/sbin", "/usr/libexec", "/nix/store"),
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/os-release", "/etc/debian_version"),
    *("/etc/services", "/etc/protocols", "/etc/host.conf", "/etc/gai.conf", "/etc/mime.types"),
    *("/etc/localtime", "/etc/timezone", "/usr/share/zoneinfo", "/usr/share/locale"),
    *("/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/usr/share/ca-certificates"),
    *("/usr/share/git-core", "/usr/share/perl", "/usr/share/perl5", "/usr/share/terminfo"),
    *("/dev/zero", "/dev/random", "/dev/urandom", "/sys/devices/system/cpu"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/filesystems"),
)

# For each flag of `ulimit`, its limit and the least that ordinary code can count on.
_USUAL_LIMITS = {
    "-d": ("RLIMIT_DATA", sys.maxsize),
    "-f": ("RLIMIT_FSIZE", sys.maxsize),
    "-n": ("RLIMIT_NOFILE", limits.OPEN_FILES),
    "-s": ("RLIMIT_STACK", 8 * limits.MIB - 16384),  # macOS keeps a page of it
    "-t": ("RLIMIT_CPU", sys.maxsize),
    "-u": ("RLIMIT_NPROC", 1024),
    "-v": ("RLIMIT_AS", sys.maxsize),
}


def lowered_limits() -> dict[str, list[int]]:
    """Give the soft and hard value of each limit that runs inherit lower than usual."""
    lowered = {}
    if sys.platform != "win32":
        import resource

        for flag, (name, usual) in _USUAL_LIMITS.items():
            soft, hard = resource.getrlimit(getattr(resource, name))
            if soft != resource.RLIM_INFINITY and soft < usual:
                lowered[flag] = [soft, hard]
    return lowered


def shared_libraries() -> list[str]:
    """List the libraries on LD_LIBRARY_PATH. Not their folders: one may be the user's home."""
    folders = filter(os.path.isabs, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    patterns = (os.path.join(glob.escape(f), name) for f in folders for name in ("*.so", "*.so.*"))
    return [path for each in patterns for path in sorted(glob.glob(each)) if os.path.isfile(path)]


def libraries_signature(libraries: list[str]) -> list[tuple[str, int, int]]:
    """Tell libraries apart by size and time, since those of a GPU take gigabytes."""
    stats = ((os.path.basename(path), os.stat(path)) for path in libraries)
    return [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]


def time_zones_digest(folders: list[str]) -> str:
    # These two hold the same zones again.
    return tree_digest(folders, without=("posix", "right", "localtime"))
