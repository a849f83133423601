<configuration>
  <!-- Tests provoke warnings on purpose; those that care about them collect them. -->
  <logger name="dev.nightjar" level="INFO"/>
  <root level="OFF"/>
  <logger name="dev.nightjar.cluster" level="WARN"/>
</configuration>
