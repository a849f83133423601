# What both launchers share: the installed one, and the one in a checkout. Honours JAVA_HOME and JAVA_OPTS.
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

fail() {
  echo "nightjar: $1" >&2
  exit 1
}

command -v "$java" >/dev/null || fail "cannot find $java; install Java 25 or later, or set JAVA_HOME"
# Reading the JDK's own description is quicker than starting it to ask.
release=$(dirname "$(readlink -f "$(command -v "$java")")")/../release
version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$release" 2>/dev/null) || true
[ "${version:-25}" -ge 25 ] || fail "$java is older than Java 25; install Java 25 or later, or set JAVA_HOME"

# The budgets keep the heap from filling. If it fills all the same, a restart from the store is safer than going on.
options="-XX:-UsePerfData -XX:+ExitOnOutOfMemoryError -XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0"
options="$options -XX:+UseCompactObjectHeaders -Xlog:cds*=off -Xlog:aot*=off -Dio.netty.leakDetection.level=disabled"
# Ratis uses sun.misc.Unsafe, of which Java would warn.
options="$options -Dsun.misc.unsafe.memory.access=allow"
# The serial collector has the smallest footprint. Its young generation starts small, and grows only under a load that
# needs a full collection. The property starts HeapGrowthWatch, which asks for those.
serial="-XX:+UseSerialGC -Dnightjar.serialGc=true"
# A cluster's node holds every node's sessions, and its pauses hold up the others, so it gets G1 instead.
node=${NIGHTJAR_NODE:+cluster}
for argument; do
  case ${argument#--config=} in
    --node | --node=*) node=cluster ;;
    *.toml) ! grep -qs '^[[:space:]]*node[[:space:]]*=' -- "${argument#--config=}" || node=cluster ;;
  esac
done
case $node:${JAVA_OPTS:-}${JAVA_TOOL_OPTIONS:-}${JDK_JAVA_OPTIONS:-} in
  *+Use*GC*) ;;
  cluster:*) options="$options -XX:+UseG1GC" ;;
  *-Xm[snx]* | *HeapSize*) options="$options $serial" ;;
  *) options="$options $serial -Xms96m -XX:NewSize=4m -XX:MinHeapFreeRatio=65 -XX:MaxHeapFreeRatio=85" ;;
esac
# Gives back the memory that the JIT compiler has freed.
[ "$(uname)" != Linux ] || options="$options -XX:TrimNativeHeapInterval=1000"
# Less inlining of large methods makes for a shorter warm-up, and one code heap wastes less of its huge pages than three.
options="$options -XX:InlineSmallCode=1000 -XX:-SegmentedCodeCache"

# Java cannot tell whether its output alone is a terminal.
if [ -t 1 ]; then options="$options -Dnightjar.terminal=true"; fi
# In the C locale, Java would mangle arguments that are not ASCII.
case ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} in C | POSIX) export LC_ALL=C.UTF-8 ;; esac

# The C library would otherwise keep freed memory in an arena for nearly every thread.
export MALLOC_ARENA_MAX="${MALLOC_ARENA_MAX:-2}"

# Huge pages speed up the heap, and a disk takes the journal's buffer faster in one piece. Java warns where there are none.
if grep -qs '\[madvise\]' /sys/kernel/mm/transparent_hugepage/enabled; then
  options="$options -XX:+UseTransparentHugePages"
  export GLIBC_TUNABLES="${GLIBC_TUNABLES:-glibc.malloc.hugetlb=1}"
fi

# launch DIRECTORY ARGUMENTS... runs the jar in a directory. Without an archive of classes or a native library there, it only starts slower.
launch() {
  directory=$1
  shift
  archive=
  [ ! -f "$directory/classes.jsa" ] || archive=-XX:SharedArchiveFile=$directory/classes.jsa
  set -f
  # shellcheck disable=SC2086
  exec "$java" $options ${archive:+"$archive"} -XX:CompileCommandFile="$directory/compiler-commands" \
    -Djava.library.path="$directory" ${JAVA_OPTS:-} -jar "$directory/nightjar.jar" "$@"
}
