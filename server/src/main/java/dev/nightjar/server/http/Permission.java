package dev.nightjar.server.http;

/** What an endpoint asks of its callers. */
public enum Permission {
    NOTHING,
    ANY_KEY,
    VIEW,
    PUBLISH,
    ADMINISTER;

    public boolean isGrantedTo(Role role) {
        return switch (this) {
            case NOTHING, ANY_KEY -> true;
            case VIEW -> role != Role.PUBLISHER;
            case PUBLISH -> role != Role.VIEWER;
            case ADMINISTER -> role == Role.ADMINISTRATOR;
        };
    }
}
