/** The store on disk: a data folder around a RocksDB database. Only {@link dev.nightjar.storage.Backups} is API. */
@NullMarked
package dev.nightjar.storage;

import org.jspecify.annotations.NullMarked;
