package dev.nightjar.admin;

/**
 * A bridge or a feed that the broker has.
 *
 * @param description the text that its maker gave it, which may hold secrets
 * @param stored whether it was made at run time, rather than by the builder
 */
public record Definition(String name, String description, boolean stored) {
    @Override
    public String toString() {
        return "Definition[" + name + "]";
    }
}
