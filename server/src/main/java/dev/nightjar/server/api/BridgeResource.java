package dev.nightjar.server.api;

import dev.nightjar.Admin;
import dev.nightjar.admin.Definition;
import dev.nightjar.server.config.JsonSettings;
import java.util.List;
import java.util.Map;

/** The bridges, for {@link DefinitionApi}. */
record BridgeResource(Admin admin, JsonSettings json) implements DefinitionApi.Resource {
    @Override
    public String noun() {
        return "bridge";
    }

    @Override
    public List<Definition> definitions() {
        return admin.definitions().bridges();
    }

    @Override
    public List<?> states() {
        return admin.bridges();
    }

    @Override
    public boolean add(Map<String, Object> settings) {
        return admin.definitions().add(json.bridge(settings));
    }

    @Override
    public boolean replace(Map<String, Object> settings) {
        return admin.definitions().replace(json.bridge(settings));
    }

    @Override
    public boolean delete(Definition definition) {
        return admin.definitions().deleteBridge(definition.name());
    }
}
