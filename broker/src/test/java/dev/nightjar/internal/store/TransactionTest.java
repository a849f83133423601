package dev.nightjar.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class TransactionTest {
    @Property(tries = 300, seed = "1")
    void readsSeeTheStoreWithTheChangesOnTop(@ForAll long seed) {
        var random = new Random(seed);
        var transaction = new Transaction(new MemoryStore(1 << 20), new CommitBudget());
        var model = new TreeMap<Byte, Byte>();
        for (byte step = 0; step < 100; step++) {
            byte key = (byte) random.nextInt(20);
            if (random.nextBoolean()) {
                transaction.put(new byte[] {key}, new byte[] {step});
                model.put(key, step);
            } else {
                transaction.delete(new byte[] {key});
                model.remove(key);
            }
            if (random.nextInt(10) == 0) {
                transaction.commit();
            }
            byte from = (byte) random.nextInt(10);
            byte to = (byte) (from + random.nextInt(12));
            var seen = new LinkedHashMap<Byte, Byte>();
            try (Store.Cursor cursor = transaction.scan(new byte[] {0}, new byte[] {to})) {
                for (cursor.seek(new byte[] {from}); cursor.key() != null; cursor.next()) {
                    seen.put(cursor.key()[0], cursor.value()[0]);
                }
            }
            assertThat(seen).containsExactlyEntriesOf(model.subMap(from, to));
            assertThat(transaction.get(new byte[] {from}))
                    .isEqualTo(model.containsKey(from) ? new byte[] {model.get(from)} : null);
        }
    }
}
