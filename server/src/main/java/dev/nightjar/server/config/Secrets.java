package dev.nightjar.server.config;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Hides the secrets in a bridge's or a route's settings, and puts them back where a caller returns the hidden form. */
public final class Secrets {
    private static final String HIDDEN = "******";
    private static final Set<String> SECRET_KEYS =
            keys(BridgeKeys.PASSWORD, BridgeKeys.KEY_PASSWORD, RouteKeys.SECRET, RouteKeys.HEADERS);

    private static final Set<String> SENT_KEYS = keys(BridgeKeys.PASSWORD, RouteKeys.HEADERS);

    /** A URL's path and query may be a token. */
    private static final Set<String> URL_KEYS = keys(BridgeKeys.ADDRESS, RouteKeys.URL);

    private static final Pattern AFTER_HOST = Pattern.compile("(?s)^((?:[^/?#]*://)?+[^/?#]*+)[/?#].+");

    private Secrets() {}

    private static Set<String> keys(Setting<?>... settings) {
        return Stream.of(settings).map(Setting::key).collect(Collectors.toSet());
    }

    public static Map<String, Object> hide(Map<String, Object> settings) {
        var shown = new TreeMap<String, Object>();
        settings.forEach((key, value) ->
                shown.put(key, SECRET_KEYS.contains(key) || URL_KEYS.contains(key) ? hide(key, value) : value));
        return shown;
    }

    private static Object hide(String key, Object value) {
        return switch (value) {
            case List<?> items -> items.stream().map(item -> hide(key, item)).toList();
            case Map<?, ?> entries -> entries.keySet().stream().collect(Collectors.toMap(name -> name, _ -> HIDDEN));
            default ->
                URL_KEYS.contains(key) ? AFTER_HOST.matcher(value.toString()).replaceFirst("$1/" + HIDDEN) : HIDDEN;
        };
    }

    /** Returns the given settings with the stored secrets wherever they have the hidden form. */
    public static Map<String, Object> restore(Map<String, Object> given, Map<String, Object> stored) {
        var usable = new HashMap<>(stored);
        if (!hostsIn(stored).containsAll(hostsIn(given))) {
            usable.keySet().removeAll(SENT_KEYS); // Otherwise a caller could read them by having them sent to itself.
        }
        var whole = new HashMap<>(given);
        whole.replaceAll((key, value) ->
                SECRET_KEYS.contains(key) || URL_KEYS.contains(key) ? restore(key, value, usable.get(key)) : value);
        return whole;
    }

    private static Set<String> hostsIn(Map<String, Object> settings) {
        return URL_KEYS.stream()
                .flatMap(key -> settings.get(key) instanceof List<?> list
                        ? list.stream()
                        : Stream.ofNullable(settings.get(key)))
                .flatMap(urls -> Stream.of(String.valueOf(urls).split(",", -1)))
                .map(url -> AFTER_HOST.matcher(url.strip()).replaceFirst("$1"))
                .collect(Collectors.toSet());
    }

    private static Object restore(String key, Object given, @Nullable Object stored) {
        if (stored != null && hide(key, stored).equals(given)) {
            return stored;
        }
        if (given instanceof Map<?, ?> entries && stored instanceof Map<?, ?> before) {
            var whole = new HashMap<Object, Object>(entries);
            whole.replaceAll((name, value) -> restore(key, value, before.get(name)));
            return whole;
        }
        if (String.valueOf(given).contains(HIDDEN)) {
            throw new ConfigException(key + " has " + HIDDEN
                    + ", which stands only for an unchanged secret for the same host; give the whole value");
        }
        return given;
    }
}
