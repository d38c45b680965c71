/** Runs out of memory, which the JVM's options make fatal. */
public class Hoard {
    public static void main(String[] arguments) {
        for (var kept = new java.util.ArrayList<long[]>();;) {
            kept.add(new long[1 << 20]);
        }
    }
}
