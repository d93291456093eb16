# The first needs Maven and a JDK, and the second Java 17 or later with JAVA_HOME set. Both need a shell.
ARG BUILD_IMAGE=maven:3-eclipse-temurin-17
ARG RUNTIME_IMAGE=eclipse-temurin:17-jre

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
RUN mvn --batch-mode --quiet -Dquick -Dbare -Dmaven.test.skip -Dexec.skip --projects cli --also-make package

FROM ${RUNTIME_IMAGE}
COPY --from=build /source/cli/target/lib /opt/dunlin/lib
COPY --from=build /source/cli/target/dunlin.jar /source/cli/src/main/jvm/ /opt/dunlin/
COPY --from=build /source/cli/src/main/archive/THIRD-PARTY-NOTICES.txt /opt/dunlin/
# The modes are set, so that any user id can run it whatever the builder's umask was.
RUN sh /opt/dunlin/make-archive "$JAVA_HOME/bin/java" /opt/dunlin /opt/dunlin/archive \
  && { test -f /opt/dunlin/archive/classes.jsa || { cat /opt/dunlin/archive/log; exit 1; }; } \
  && chmod -R a+rX /opt/dunlin/archive /opt/dunlin/*.options /opt/dunlin/*.txt
USER 65532:65532
ENTRYPOINT ["java", "@/opt/dunlin/kubernetes.options", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:MaxRAMPercentage=75", \
  "-XX:SharedArchiveFile=/opt/dunlin/archive/classes.jsa", "-cp", "/opt/dunlin/dunlin.jar", "dev.dunlin.cli.Dunlin"]
CMD ["kubernetes"]
