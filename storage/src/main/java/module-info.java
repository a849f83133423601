/** Keeps a broker's state on disk. The broker finds it as a service. */
@SuppressWarnings({"module", "requires-automatic"}) // The cluster is built later; RocksDB and LZ4 have no descriptors.
module dev.nightjar.storage {
    requires static org.jspecify;
    requires transitive dev.nightjar.broker;
    requires jdk.unsupported;
    requires org.lz4.java;
    requires org.slf4j;
    requires rocksdbjni;

    exports dev.nightjar.storage;
    exports dev.nightjar.storage.internal to
            dev.nightjar.cluster;
    exports dev.nightjar.storage.internal.journal to
            dev.nightjar.cluster;

    provides dev.nightjar.internal.store.StoreProvider with
            dev.nightjar.storage.internal.RocksStores;
}
