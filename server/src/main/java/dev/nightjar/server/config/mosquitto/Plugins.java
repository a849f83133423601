package dev.nightjar.server.config.mosquitto;

import dev.nightjar.server.config.mosquitto.Directives.Directive;
import dev.nightjar.util.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts the password-file and ACL-file plugins to the equivalent directives, and refuses any other plugin. */
final class Plugins {
    private static final Pattern FILE_PLUGIN =
            Pattern.compile("(?:.*[/\\\\])?mosquitto_(password_file|acl_file)\\.(?:so|dll|dylib)");

    private static final class Plugin {
        final Directive head;

        /** The name of the plugin's option, which is also the name of the equivalent directive. */
        final String setting;

        final List<Directives> users = new ArrayList<>();

        @Nullable
        Directive file;

        Plugin(Directive head, String path) {
            var known = FILE_PLUGIN.matcher(path);
            if (path.contains("dynamic_security")) {
                throw head.line()
                        .error(
                                "the plugin " + Text.quote(path)
                                        + " cannot be carried over, and decides who gets in. Import the file without it, set user_database = true, and run 'nightjar users import --dynamic-security FILE'");
            }
            if (!known.matches()) {
                throw head.line()
                        .error(
                                "the plugin " + Text.quote(path)
                                        + " cannot be carried over, and may decide who gets in. Import the file without it, and then set up its checks as docs/security.md describes");
            }
            this.head = head;
            setting = known.group(1);
        }
    }

    private final List<Plugin> all = new ArrayList<>();
    private final Map<String, Plugin> byName = new HashMap<>();

    /** Takes a directive about plugins, with the block to which the plugin would apply. */
    void read(Directive directive, Directives block) {
        switch (directive.name()) {
            case "plugin", "global_plugin" ->
                load(directive, directive.value()).users.add(block);
            case "plugin_load" ->
                byName.put(directive.word(), load(directive, directive.value().replaceFirst("\\S+\\s*", "")));
            case "plugin_use" ->
                Optional.ofNullable(byName.get(directive.value()))
                        .orElseThrow(() -> directive.line().error("no plugin_load gives this name"))
                        .users
                        .add(block);
            default -> {
                Plugin last = all.isEmpty() ? null : all.getLast();
                if (last == null || !directive.name().equals("plugin_opt_" + last.setting)) {
                    throw directive.unsupported("it is no option of the plugins for a password file or an ACL file");
                }
                last.file = directive;
            }
        }
    }

    private Plugin load(Directive directive, String path) {
        var plugin = new Plugin(directive, path);
        all.add(plugin);
        return plugin;
    }

    void finish() {
        for (Plugin plugin : all) {
            Directive file = plugin.file;
            if (file == null) {
                throw plugin.head.line().error("this plugin needs plugin_opt_" + plugin.setting);
            }
            plugin.users.forEach(block -> block.add(file.part(plugin.setting, file.rest())));
        }
    }
}
