package dev.nightjar.storage.internal;

import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;

/** Tables that, like RocksDB without its log, keep any first part of the unflushed rows when the power goes. */
final class SimulatedTables implements Tables {
    private final MemoryStore current = new MemoryStore(Long.MAX_VALUE);
    private final TreeMap<byte[], byte[]> flushed = new TreeMap<>(Store.KEY_ORDER);
    private final List<Row> unflushed = new ArrayList<>();
    int rowsWritten;
    Runnable afterStep = () -> {};

    SimulatedTables afterPowerCut(Random random) {
        var image = new SimulatedTables();
        image.write(flushed.entrySet().stream()
                .map(row -> new Row(row.getKey(), row.getValue()))
                .toList());
        image.write(unflushed.subList(0, random.nextInt(unflushed.size() + 1)));
        image.flush();
        return image;
    }

    @Override
    public byte[] get(byte[] key) {
        return current.get(key);
    }

    @Override
    public Store.Cursor scan(byte[] from, byte[] to) {
        return current.scan(from, to);
    }

    @Override
    public void write(List<Row> rows) {
        var changes = new Changes();
        rows.forEach(row -> changes.put(row.key(), row.value(), false));
        current.write(changes, 0);
        unflushed.addAll(rows);
        rowsWritten += rows.size();
        afterStep.run();
    }

    @Override
    public void flush() {
        unflushed.forEach(row -> flushed.compute(row.key(), (key, old) -> row.value()));
        unflushed.clear();
        afterStep.run();
    }
}
