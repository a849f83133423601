/** The store on disk: a journal and a write-back cache in front of RocksDB, in a data directory. */
@NullMarked
package dev.nightjar.storage.internal;

import org.jspecify.annotations.NullMarked;
