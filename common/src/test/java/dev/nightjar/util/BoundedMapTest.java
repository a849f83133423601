package dev.nightjar.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BoundedMapTest {
    @Test
    void aReadSavesAnEntryOnlyFromEvictionByUse() {
        var evicted = new ArrayList<String>();
        for (Map<String, Integer> map : List.of(
                BoundedMap.<String, Integer>fifo(2, (key, value) -> evicted.add(key)),
                BoundedMap.<String, Integer>lru(2, (key, value) -> evicted.add(key)))) {
            map.put("first", 1);
            map.put("second", 2);
            assertThat(map.get("first")).isEqualTo(1);
            map.put("third", 3);
            assertThat(map).hasSize(2);
        }
        assertThat(evicted).containsExactly("first", "second");
    }
}
