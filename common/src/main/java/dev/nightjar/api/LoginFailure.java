package dev.nightjar.api;

/** The real cause of a refused login. Only the log and the metrics tell it, and never the client. */
public enum LoginFailure {
    NO_CREDENTIALS("it sent no credentials"),
    UNKNOWN_USER("there is no such user"),
    WRONG_PASSWORD("the password is wrong"),
    TOKEN("its token was refused"),
    CERTIFICATE("its certificate was refused"),
    SERVICE_REFUSED("the authentication service refused it"),
    SERVICE_FAILED("the authentication service failed"),
    BANNED("a ban covers its name, client id or address"),
    CLIENT_ID("its client id was refused"),
    OTHER("");

    private final String meaning;

    LoginFailure(String meaning) {
        this.meaning = meaning;
    }

    /** Describes the cause in words, which are empty for {@link #OTHER}. */
    public String meaning() {
        return meaning;
    }
}
