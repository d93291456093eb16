<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.dunlin</groupId>
    <artifactId>dunlin</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>dunlin-slurm</artifactId>
  <description>Slurm's commands and batch scripts, carried out on a pool</description>

  <dependencies>
    <dependency>
      <groupId>dev.dunlin</groupId>
      <artifactId>dunlin-pool</artifactId>
    </dependency>
  </dependencies>
</project>
