package dev.nightjar.cli;

import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Setting;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Gives a command a flag for each setting, and reads them back. */
final class SettingFlags implements IModelTransformer {
    @Override
    public CommandSpec transform(CommandSpec command) {
        for (Setting<?> setting : Keys.top()) {
            String description = setting.description()
                    + (setting.defaultValue() == null ? "." : ". Default: " + setting.defaultValue() + ".");
            var option = OptionSpec.builder(setting.flag())
                    .description(description)
                    .paramLabel(setting.type().label())
                    .type(setting.isList() ? String[].class : String.class);
            command.addOption((setting.isBoolean() ? option.arity("0..1").fallbackValue("true") : option).build());
        }
        return command;
    }

    static Map<Setting<?>, String> given(CommandSpec command) {
        var flags = new LinkedHashMap<Setting<?>, String>();
        for (Setting<?> setting : Keys.top()) {
            OptionSpec option = command.commandLine().getParseResult().matchedOption(setting.flag());
            if (option != null) {
                flags.put(setting, String.join(",", option.stringValues()));
            }
        }
        return flags;
    }
}
