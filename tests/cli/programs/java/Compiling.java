import javax.tools.ToolProvider;

/** A real application for sample_java.py: javac, run again and again with the given arguments. */
public class Compiling {
    public static void main(String[] arguments) {
        while (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) == 0) {
        }
    }
}
