package dev.nightjar.server.config;

import dev.nightjar.Nightjar;
import dev.nightjar.api.NightjarException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies a changed configuration file to a running broker: its bridges, its routes and its settings for logging. */
public final class ConfigReload {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigReload.class);
    private static final Set<Setting<?>> APPLIED = Set.of(Keys.LOG_LEVEL, Keys.LOG_FORMAT);

    private ConfigReload() {}

    /** Reads the file again. If any of it is wrong, nothing changes and the log says why. */
    public static void apply(Configuration atStart, Nightjar broker) {
        try {
            Configuration now = atStart.reread().get();
            broker.reconfigure(ServerConfig.check(now).builder());

            LOG.info(
                    "Reloaded the configuration; bridges: {}, routes: {}",
                    now.bridges().size(),
                    now.routes().size());
            Set<String> keys = needingRestart(atStart, now);
            if (!keys.isEmpty()) {
                LOG.warn("These changes to the configuration need a restart: {}", String.join(", ", keys));
            }
            ServerConfig.applyLogging(now);
        } catch (NightjarException | IllegalArgumentException e) {
            LOG.error("Keeping the previous configuration, because: {}", e.getMessage());
        }
    }

    private static Set<String> needingRestart(Configuration before, Configuration after) {
        var keys = new TreeSet<String>();
        addDifferences(Keys.top(), before.top(), after.top(), keys);
        if (before.listeners().size() != after.listeners().size()) {
            keys.add("the number of listeners");
        }
        List<Setting<?>> ofListeners = Keys.in(Setting.Scope.ONE_LISTENER, Setting.Scope.LISTENERS);
        for (int i = 0;
                i < Math.min(before.listeners().size(), after.listeners().size());
                i++) {
            addDifferences(
                    ofListeners, before.listeners().get(i), after.listeners().get(i), keys);
        }
        return keys;
    }

    private static void addDifferences(List<Setting<?>> settings, Section before, Section after, Set<String> keys) {
        settings.stream()
                .filter(setting ->
                        !APPLIED.contains(setting) && !before.find(setting).equals(after.find(setting)))
                .forEach(setting -> keys.add(setting.key()));
    }
}
