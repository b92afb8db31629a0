-- MySQL Workbench Forward Engineering

SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0;
SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ENGINE_SUBSTITUTION';

-- -----------------------------------------------------
-- Schema test
-- -----------------------------------------------------
CREATE SCHEMA IF NOT EXISTS `test` DEFAULT CHARACTER SET utf8mb4 ;
SHOW WARNINGS;
USE `test` ;

CREATE TABLE IF NOT EXISTS `test`.`item` (
  `id` INT UNSIGNED NOT NULL AUTO_INCREMENT,
  `größe` VARCHAR(9) CHARACTER SET 'latin1' COLLATE 'latin1_swedish_ci' NULL DEFAULT NULL,
  `state` ENUM('new', 'done') NOT NULL DEFAULT 'new',
  PRIMARY KEY (`id`),
  INDEX `by_state` (`state` ASC) VISIBLE)
ENGINE = InnoDB;

USE `test`;

DELIMITER $$
USE `test`$$
CREATE DEFINER = CURRENT_USER TRIGGER `test`.`tidy` BEFORE INSERT ON `item` FOR EACH ROW
BEGIN
  IF (NEW.id = 0) THEN SET NEW.id = 1; END IF;
END$$


DELIMITER ;

SET SQL_MODE=@OLD_SQL_MODE;
SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS;
