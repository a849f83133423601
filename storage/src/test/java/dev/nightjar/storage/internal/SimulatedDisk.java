package dev.nightjar.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.storage.internal.journal.Volume;
import java.io.File;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** A directory whose unsynced sectors and names may each survive a loss of power or not, in any combination. */
final class SimulatedDisk implements Volume {
    private static final int SECTOR_BYTES = 512;

    private static final class Content {
        byte[] synced = new byte[0];
        byte[] current = new byte[0];
        /** Every version that each sector has had since the last sync. */
        final TreeMap<Integer, List<byte[]>> unsynced = new TreeMap<>();
    }

    private final Map<String, Content> names = new TreeMap<>();
    private Map<String, Content> syncedNames = new TreeMap<>();

    /** Runs after each step that changes the disk. */
    Runnable afterStep = () -> {};

    /** Returns what the disk could hold if the power went now. */
    SimulatedDisk afterPowerCut(Random random) {
        var image = new SimulatedDisk();
        var all = new TreeMap<>(syncedNames);
        all.putAll(names);
        all.forEach((name, content) -> {
            if ((names.containsKey(name) && syncedNames.containsKey(name)) || random.nextBoolean()) {
                image.put(name, surviving(content, random));
            }
        });
        return image;
    }

    private static byte[] surviving(Content content, Random random) {
        double share = new double[] {0, 0.5, 0.95, 1}[random.nextInt(4)];
        byte[] bytes =
                Arrays.copyOf(content.synced, random.nextBoolean() ? content.current.length : content.synced.length);
        content.unsynced.forEach((at, versions) -> {
            if (at < bytes.length && random.nextDouble() < share) {
                byte[] version =
                        versions.get(random.nextInt(4) == 0 ? random.nextInt(versions.size()) : versions.size() - 1);
                System.arraycopy(version, 0, bytes, at, SECTOR_BYTES);
            }
        });
        return bytes;
    }

    byte[] get(String name) {
        return names.get(name).current.clone();
    }

    void put(String name, byte[] bytes) {
        var content = new Content();
        content.synced = bytes;
        content.current = bytes.clone();
        names.put(name, content);
        syncedNames.put(name, content);
    }

    @Override
    public File open(String name) {
        Content content = names.computeIfAbsent(name, _ -> new Content());
        return new File() {
            @Override
            public void read(ByteBuffer target, long position) {
                int from = (int) Math.min(position, content.current.length);
                target.put(content.current, from, Math.min(target.remaining(), content.current.length - from));
            }

            @Override
            public void write(ByteBuffer pages, long position) {
                int end = (int) position + pages.remaining();
                assertThat((position | end | pages.alignmentOffset(pages.position(), PAGE_BYTES)) % PAGE_BYTES)
                        .isZero();
                if (end > content.current.length) {
                    content.current = Arrays.copyOf(content.current, end);
                }
                pages.get(content.current, (int) position, pages.remaining());
                for (int at = (int) position; at < end; at += SECTOR_BYTES) {
                    content.unsynced
                            .computeIfAbsent(at, _ -> new ArrayList<>())
                            .add(Arrays.copyOfRange(content.current, at, at + SECTOR_BYTES));
                }
                afterStep.run();
            }

            @Override
            public void sync() {
                content.synced = content.current.clone();
                content.unsynced.clear();
                afterStep.run();
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public Map<String, Long> sizes() {
        var sizes = new TreeMap<String, Long>();
        names.forEach((name, content) -> sizes.put(name, (long) content.current.length));
        return sizes;
    }

    @Override
    public void delete(String name) {
        names.remove(name);
        afterStep.run();
    }

    @Override
    public void syncNames() {
        syncedNames = new TreeMap<>(names);
        afterStep.run();
    }
}
