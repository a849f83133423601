package dev.nightjar.server.http;

/** What an operation requires of its caller. */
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
