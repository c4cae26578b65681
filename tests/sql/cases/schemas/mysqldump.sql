/*!40101 SET NAMES utf8 */;
DROP TABLE IF EXISTS `grades`;
CREATE TABLE `grades` (
  `student_id` int unsigned DEFAULT NULL,
  `score` decimal(4,1),
  KEY `by_student` (`student_id`),
  CONSTRAINT `fk` FOREIGN KEY (`student_id`) REFERENCES `students` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO `grades` VALUES (1,'it\'s; create table no (a int)');
CREATE TABLE `students` (
  `id` int NOT NULL AUTO_INCREMENT,
  `name` varchar(40) COMMENT 'Full name',
  `key` enum('a','b'),
  PRIMARY KEY (`id`)
) ENGINE=InnoDB;
