package skillfit.tigris;

/** The skill-count component. Its schema says all that is particular to it. */
public final class SkillCountMain extends SkillfitComponent {
    public static void main(String[] args) {
        new SkillCountMain().startComponent(args);
    }
}
